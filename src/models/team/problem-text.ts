// Within a stream, an error's message is all that every protocol and client carries. So it holds the code too.
const FORM = /Paddock server \((\w+)\): (.*)\n(.*)/s;

export interface ServerProblem {
  code: string;
  message: string;
  remedy: string;
}

export function problemText({ code, message, remedy }: ServerProblem): string {
  return `Paddock server (${code}): ${message}\n${remedy}`;
}

export function problemIn(text: string): ServerProblem | undefined {
  const [, code, message = "", remedy = ""] = FORM.exec(text) ?? [];
  return code === undefined ? undefined : { code, message, remedy };
}
