/** The forges that need no entry in config.yaml. Their tokens have these names, in the vault or the environment. */
export const KNOWN_FORGES = [
  {
    api: "github",
    host: "github.com",
    sshHost: "ssh.github.com",
    apiUrl: "https://api.github.com",
    tokenNames: ["GH_TOKEN", "GITHUB_TOKEN"],
    hostVariables: ["GH_HOST", "GITHUB_SERVER_URL"],
  },
  {
    api: "gitlab",
    host: "gitlab.com",
    sshHost: "altssh.gitlab.com",
    apiUrl: "https://gitlab.com/api/v4",
    tokenNames: ["GITLAB_TOKEN"],
    hostVariables: ["GITLAB_HOST", "CI_SERVER_URL"],
  },
] as const;
