name: confirm
description: In an interactive run, the researcher confirms a fresh reading of the problem before the search starts.

inputs:
  problem: {description: The statement.}

roles:
  reader: {description: Restates the problem without seeing a proof., effort: medium, max_tokens: 32000, purpose: ladder}

nodes:
  wanted:
    block: lakatos.strategies.verify.confirming:needs_reading

  reader:
    when: wanted
    expect: 0
    model: reader
    prompt: prompts/reader.md
    with: {problem: problem}

  kept:
    after: reader
    block: lakatos.strategies.verify.confirming:keep_reading
    with: {result: reader}

  confirmed:
    block: lakatos.strategies.verify.confirming:confirm
    with: {kept: kept}
