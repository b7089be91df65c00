"""The `.agent/` folder, which the team and other agents share."""
