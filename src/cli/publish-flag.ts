import type { Publication } from "../gateway/network.ts";

export function publications(text: string, earlier: Publication[] = []): Publication[] {
  return [...earlier, { port: Number(text), hostPort: Number(text) }];
}
