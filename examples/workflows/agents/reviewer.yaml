# Belongs in .paddock/agents/. Claude Code needs a model of Anthropic's API.
runtime: claude-code
model: anthropic/claude-sonnet-4-5
mode: read_only
instructions: Approve only a change that does its task, and nothing else.
