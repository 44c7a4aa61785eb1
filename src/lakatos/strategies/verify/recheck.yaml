name: recheck
description: Takes the claims of a bundle up the ladder, as they are, with this workspace's models.

inputs:
  problem: {description: The statement.}
  claims: {description: For the forecast., default: 3}
  quotations: {description: For the forecast., default: 1}

nodes:
  climb:
    workflow: climb.yaml
    with: {problem: problem, claims: claims, quotations: quotations}
