/** Each command that the help lists, at any depth, with the words that lead to it. */
export function commandsOf(parent, above = []) {
  const listed = parent.createHelp().visibleCommands(parent);
  return parent.commands
    .filter((command) => listed.includes(command))
    .flatMap((command) => {
      const words = [...above, command.name()];
      return [{ path: words.join(" "), command }, ...commandsOf(command, words)];
    });
}
