import { MODEL_URL, runBot, SYSTEM } from "./bot.ts";

runBot(async (messages) => {
  const response = await fetch(`${MODEL_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: "Bearer none" },
    body: JSON.stringify({ model: "scripted", messages: [{ role: "system", content: SYSTEM }, ...messages] }),
  });
  const { choices } = (await response.json()) as { choices: [{ message: { content: string } }] };
  return choices[0].message.content;
});
