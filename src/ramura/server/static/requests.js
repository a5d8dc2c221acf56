// Calls to the server. Every error has a message that is fit to show on the page.

const UNREACHABLE = "The server does not answer. Check that it is running, and try again.";
const MESSAGES = {
  408: "The text took too long to reach the server. Try again.",
  413: "This is too much text for the server, or its sentences are too long. Try a part of it.",
  422: "The server cannot read this text. Reload the page, and type or paste it again.",
  503: "The server is busy. Try again in a moment.",
};

function refusal(status) {
  return new Error(MESSAGES[status] ?? "The model failed on this text. Try a shorter one.");
}

function unreachable() {
  throw new Error(UNREACHABLE);
}

async function send(route, body, signal) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const reply = await fetch(route, { ...post, signal }).catch(unreachable);
  if (!reply.ok) throw refusal(reply.status);
  return reply;
}

export async function call(route, body) {
  return (await send(route, body)).json().catch(unreachable);
}

// Resolves to all the sentences, and the files that save them.
// On the way, calls onProgress(sentences done, sentences in all).
export async function parse(question, signal, onProgress) {
  const reply = await send("page/parse", question, signal);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  const sentences = [];
  let unfinished = "";
  while (true) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) unreachable();
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const report of lines.map((line) => JSON.parse(line))) {
      if (report.status) throw refusal(report.status);
      if (report.files) return { sentences, files: report.files };
      sentences.push(...report.sentences);
      onProgress(sentences.length, report.total);
    }
  }
}
