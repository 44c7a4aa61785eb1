"""What the workflow editor needs: changing a workflow file in place, picturing it, and checking it safely."""
