name: direct
description: One call to one model. The baseline that other strategies have to beat.

inputs:
  problem: {description: The statement.}

roles:
  prover: {description: Solves the problem alone., effort: high}

nodes:
  start:
    block: lakatos.strategies.direct.blocks:read_start

  prover:
    model: prover
    prompt: prompts/prover.md
    reply: lakatos.strategies.direct.blocks:Solution
    optional: true
    with: {problem: problem, start: start}

  save:
    block: lakatos.strategies.direct.blocks:save_solution
    with: {result: prover}
