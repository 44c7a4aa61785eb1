"""The workbench: pages and a JSON API over the workspace."""
