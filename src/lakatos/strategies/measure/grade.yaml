name: grade
description: One call that grades a proof. It is the single critic that a ladder has to beat, and it gives no label.

inputs:
  problem: {description: The statement.}
  proof: {description: The text to grade.}

roles:
  grader: {description: Reads a whole proof once and passes or fails it., effort: high, purpose: review}

nodes:
  grader:
    model: grader
    prompt: prompts/grader.md
    reply: lakatos.strategies.measure.replies:Grade
    with: {problem: problem, proof: proof}

outputs:
  verdict: grader.reply.verdict
  answer: grader.reply.report
