# yaml-language-server: $schema=../../docs/workflow.schema.json
name: release-notes
description: No mathematics. A model words each change, a person approves the result, and a block saves it.

inputs:
  changes: {description: A list of short descriptions.}

roles:
  writer: {effort: low}

nodes:
  worded:
    map: {over: changes, as: change}
    model: writer
    prompt: word.md
    with: {change: change}

  approval:
    human: approve.md
    choices: [publish, discard]
    with: {lines: "worded | map(attribute='text')"}

  saved:
    when: approval == "publish"
    block: blocks.py:save
    with: {results: worded}

outputs:
  lines_saved: saved or 0
