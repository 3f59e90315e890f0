"""What every task needs in order to share a worker and a small database pool with hundreds of others."""
