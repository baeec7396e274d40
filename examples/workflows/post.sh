#!/bin/sh
# Belongs in the project's root. To post to a tracker instead, allow its host in the policy and use curl.
printf '%s\n' "$1" >> labels.jsonl
