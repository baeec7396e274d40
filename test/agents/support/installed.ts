/** The folder that holds the real agents' programs, for a world's PATH. */
export function agentsFolder() {
  return "/tmp/agents/bin";
}
