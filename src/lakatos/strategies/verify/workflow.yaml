name: verify
description: The ladder. It splits proofs.md into claims, which are then checked all at once.

inputs:
  problem: {description: The statement.}
  send:
    description: '"proof" always sends the text; "resolution" if the last verdict claims one; "lemmas" then or whenever it changed.'
    default: proof
  turn: {description: The round that it follows if there are rounds., default: 0}
  claims: {description: For the forecast; `check` counts them in its text., default: 3}
  quotations: {description: The same of quoted theorems., default: 1}

roles:
  splitter: {description: Splits a text into self-contained claims., effort: medium, purpose: ladder}

nodes:
  split:
    repeat:
      times: 10000
      while: {block: "lakatos.strategies.verify.splitting:next_offer", with: {send: send, turn: turn}, as: offer}
    expect: 1
    nodes:
      splitter:
        when: offer.needs_splitting
        model: splitter
        prompt: prompts/splitter.md
        reply: lakatos.strategies.verify.splitting:Split
        live: lakatos.strategies.verify.splitting:earlier_claims
        with: {problem: problem, offer: offer}

      filed:
        block: lakatos.strategies.verify.splitting:file_split
        with: {offer: offer, result: splitter}

  climb:
    after: split
    workflow: climb.yaml
    with: {problem: problem, turn: turn, claims: claims, quotations: quotations}
