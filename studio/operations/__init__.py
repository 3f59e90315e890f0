"""Running an installation: health, metrics, logs, key rotation and backups."""
