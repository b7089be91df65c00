"""What tests share: a sandbox, a stand-in API and the real client."""
