# Belongs in .paddock/agents/. Codex needs a model of the OpenAI Responses API.
runtime: codex
model: openai/gpt-5.5
instructions: Make the smallest change that does the task.
