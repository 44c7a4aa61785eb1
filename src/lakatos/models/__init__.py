"""One safe model call: `caller.Caller` reserves, sends, retries and records it, whatever the back end."""
