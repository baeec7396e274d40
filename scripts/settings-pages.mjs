// The two files that are made from the declaration of the server's settings. A test keeps them current.

const written = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

function page({ SETTINGS, variableOf }) {
  const rows = Object.entries(SETTINGS).map(([name, { fallback, description, isSecret }]) => {
    const key = isSecret ? "" : `\`${name}\``;
    const shown = fallback === undefined ? "" : `\`${written(fallback)}\``;
    return `| ${key} | \`${variableOf(name)}\` | ${shown} | ${description} |`;
  });
  return `# Server settings

A setting is a key under \`server:\` in \`config.yaml\`, or a variable, which beats the file. A flag of \`paddock serve\` beats both. In a variable, a list or a mapping is JSON. A secret has no key, so that it stays out of the file.

Settings are read when the server starts. Policy, agents, models and secrets are read again at each turn.

| Key | Variable | Default | Sets |
|---|---|---|---|
${rows.join("\n")}

This page and [the example env file](../examples/server.env) are made from \`src/app/service/settings.ts\` by \`node scripts/schemas.mjs\`.
`;
}

function envFile({ SETTINGS, variableOf }) {
  const entries = Object.entries(SETTINGS).map(
    ([name, { fallback, description }]) => `# ${description}\n#${variableOf(name)}=${written(fallback)}\n`,
  );
  return `# The settings of \`paddock serve\`, with their defaults.\n\n${entries.join("\n")}`;
}

/** `declaration` is the module src/app/service/settings.ts. */
export function settingsFiles(declaration) {
  return { "docs/settings.md": page(declaration), "examples/server.env": envFile(declaration) };
}
