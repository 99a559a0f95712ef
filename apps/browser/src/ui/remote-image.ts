const TIMEOUT_MS = 30_000;

/** Drawing pixels on a canvas lets the content security policy go on forbidding remote images, and runs no SVG. */
async function draw({ href, text }: HTMLAnchorElement): Promise<HTMLCanvasElement> {
  const response = await fetch(href, { credentials: "omit", signal: AbortSignal.timeout(TIMEOUT_MS) });
  const picture = await createImageBitmap(await response.blob());
  const { width, height } = picture;
  const canvas = Object.assign(document.createElement("canvas"), { width, height, role: "img", ariaLabel: text });
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(picture);
  return canvas;
}

/** Fetches the linked image when pressed, which needs its host to allow CORS. */
export function showImageButton(link: HTMLAnchorElement): HTMLButtonElement {
  const button = Object.assign(document.createElement("button"), { className: "button", textContent: "Show image" });
  button.onclick = async () => {
    button.textContent = "Loading…";
    button.replaceWith(await draw(link).catch(() => "(It cannot be shown here. Follow the link.)"));
  };
  return button;
}
