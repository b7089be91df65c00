"""Runs tasks: the lease, the budget, the gate and the report."""
