// Takes the place of the signer's aes-cbc.ts (see vite.config.ts), since a browser has this cipher built in.

type Cipher = (key: Uint8Array, iv: Uint8Array, data: Uint8Array) => Promise<Uint8Array>;

function cipher(use: "encrypt" | "decrypt"): Cipher {
  return async (key, iv, data) => {
    const imported = await crypto.subtle.importKey("raw", key.slice(), "AES-CBC", false, [use]);
    return new Uint8Array(await crypto.subtle[use]({ name: "AES-CBC", iv: iv.slice() }, imported, data.slice()));
  };
}

export const encrypt = cipher("encrypt");
export const decrypt = cipher("decrypt");
