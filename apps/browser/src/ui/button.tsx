import type { ComponentProps, VNode } from "preact";

type ButtonProps = ComponentProps<"button"> & { kind?: "primary" | "quiet" | "danger" };

export function Button({ kind, ...rest }: ButtonProps): VNode {
  return <button type="button" class={`button ${kind ?? ""}`} {...rest} />;
}
