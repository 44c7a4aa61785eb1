name: ask
description: One call that answers a person's question about a claim. It changes no label.

inputs:
  problem: {description: The statement.}
  claim: {description: The claim's hash.}
  question: {description: What the person asks.}

roles:
  explainer: {description: Explains a step or admits that it does not hold., effort: high}

nodes:
  explainer:
    model: explainer
    prompt: prompts/explainer.md
    live: lakatos.strategies.verify.briefs:in_full
    with: {step: "{'claim': claim, 'kind': 'audit'}", question: question}

  save:
    block: lakatos.strategies.verify.asking:save_answer
    with: {question: question, result: explainer}

outputs:
  answer: explainer.text
