"""The one loop behind every race: ask the policy, dispatch, store, tell the policy."""
