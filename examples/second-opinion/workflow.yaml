name: second-opinion
description: Several readers say at once whether the statement looks true, and a block counts their votes.

inputs:
  problem: {description: The statement.}
  readers: {default: 3}

roles:
  reader: {effort: low}

nodes:
  ask:
    map: {over: range(readers), parallel: 4}
    model: reader
    prompt: ask.md
    reply: blocks.py:Opinion
    optional: true
    with: {problem: problem}

  count:
    block: blocks.py:count
    with: {results: ask}

outputs:
  votes: count
