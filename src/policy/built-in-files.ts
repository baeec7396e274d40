/** Hidden with no policy at all. They match files and links, never folders: `.env` may be a Python environment. */
export const SECRET_FILES = [
  ".env",
  ".env.*",
  "**/.env/*",
  ".dev.vars",
  "id_{rsa,dsa,ecdsa,ed25519}*",
  "**/.ssh/*",
  "**/.gnupg/*",
  ".netrc",
  "_netrc",
  ".npmrc",
  ".pypirc",
  ".pgpass",
  ".git-credentials",
  ".vault-token",
  ".htpasswd",
  "credentials",
  "credentials.{json,toml,yaml,yml}",
  ".credentials.json",
  "application_default_credentials.json",
  "service{-,_,}account*.json",
  "**/.docker/config.json",
  "**/.kube/config",
  "*.tfstate",
  "*.tfstate.backup",
];

/** Hidden too, except inside installed packages, which ship certificates and test keys that they need. */
export const KEY_FILES = ["*.pem", "*.key", "*.p12", "*.pfx", "*.p8", "*.ppk", "*.jks", "*.keystore"];

export const PACKAGE_FOLDERS = ["node_modules", "site-packages"];

/** Names that match the lists above and hold no secret. */
export const PUBLIC_FILES = [
  ".env*.{example,sample,template,dist,defaults}",
  ".env.{example,sample,template}.*",
  "*.pub",
  "{ca,cacert,ca-bundle,cert,chain,fullchain,public}.pem",
  "**/.env/{pyvenv.cfg,lib64,.gitignore}",
];

/** Files that govern an agent, or that something outside the sandbox later runs. */
export const GOVERNING_FILES = [
  ".paddock",
  ".husky",
  ".envrc",
  ".mcp.json",
  ".claude",
  ".codex",
  ".qwen",
  ".cursor",
  "**/.vscode/tasks.json",
  ".pre-commit-config.yaml",
  ".github/workflows",
  ".github/actions",
  ".gitea/workflows",
  ".forgejo/workflows",
  ".gitlab/ci",
  ".gitlab-ci.yml",
  ".circleci",
  ".buildkite",
  ".woodpecker",
  ".woodpecker.yml",
  ".travis.yml",
  ".drone.yml",
  "Jenkinsfile",
  "azure-pipelines.yml",
  "bitbucket-pipelines.yml",
];

/** What in a repository's `.git` makes git run something. */
export const GIT_CONTROL_FILES = ["**/.git", "**/.git/modules/**", "**/.git/worktrees/*"].flatMap((folder) =>
  ["config", "config.worktree", "commondir", "hooks"].map((name) => `${folder}/${name}`),
);

/** Names that govern when they are not folders, because they then say where the real folder is. */
export const GOVERNING_POINTERS = [
  ".git",
  ".vscode",
  "**/.git/modules",
  "**/.git/modules/*",
  "**/.git/worktrees",
  "**/.git/worktrees/*",
];
