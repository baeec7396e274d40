/**
 * Each asks `paddock complete` at every Tab, so it is right after an upgrade too.
 * That prints a candidate a line: the word, a tab, and its description.
 */
export const COMPLETION_SCRIPTS = {
  bash: `_paddock() {
  local word rest
  COMPREPLY=()
  while read -r word rest; do
    COMPREPLY+=("$word")
  done < <(paddock complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _paddock paddock`,

  zsh: `_paddock() {
  local -a candidates
  candidates=(\${(f)"$(paddock complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  candidates=(\${candidates/$'\\t'/:})
  if (( $#candidates )); then _describe paddock candidates; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
compdef _paddock paddock`,

  fish: `function __paddock_candidates
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    paddock complete -- $words[2..] "$typed" 2>/dev/null | string match --regex '.+'
    or __fish_complete_path "$typed"
end
complete --command paddock --no-files --arguments '(__paddock_candidates)'`,
};
