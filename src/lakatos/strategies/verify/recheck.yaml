name: recheck
description: Takes the claims of a bundle up the ladder, as they are, with this workspace's models.

inputs:
  problem: {description: The statement.}

nodes:
  climb:
    workflow: climb.yaml
    with: {problem: problem}
