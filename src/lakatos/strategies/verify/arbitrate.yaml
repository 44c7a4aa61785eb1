name: arbitrate
description: Holds two full answers to one problem against each other.

inputs:
  problem: {description: The statement.}
  step: {description: The ladder's step.}

roles:
  arbiter: {description: Says whether two answers can both be true., effort: high, max_tokens: 32000, purpose: ladder}

nodes:
  arbiter:
    model: arbiter
    prompt: prompts/arbiter.md
    reply: lakatos.strategies.verify.replies:Compatibility
    live: lakatos.strategies.verify.briefs:for_the_arbiter
    optional: true
    with: {problem: problem, step: step}

  record:
    block: lakatos.strategies.verify.checks:record_step
    with: {step: step, result: arbiter, reconstruction: none}
