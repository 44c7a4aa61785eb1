name: plant
description: One call that puts an error into a correct proof, for a calibration.

inputs:
  problem: {description: The statement.}
  lines: {description: The proof's lines.}

roles:
  planter: {description: Rewrites one line so that the proof no longer holds., effort: high, purpose: review}

nodes:
  planter:
    model: planter
    prompt: prompts/planter.md
    reply: lakatos.strategies.measure.replies:Planting
    with: {problem: problem, lines: lines}

outputs:
  line: planter.reply.line
  replacement: planter.reply.replacement
  answer: planter.reply.fault
