const KIB = 1024;

export const VAULT_LIMITS = {
  secretNameCharacters: 128,
  secretBytes: 64 * KIB,
  vaultSecrets: 1000,
  vaultBytes: 4 * KIB * KIB,
} as const;
