name: verify
description: The ladder. It splits proofs.md into claims, which then climb from the bottom up.

inputs:
  problem: {description: The statement.}
  send:
    description: '"proof" always sends the text; "resolution" if the last verdict claims one; "lemmas" then or whenever it changed.'
    default: proof
  turn: {description: Tells one sending from the next., default: 0}

roles:
  splitter: {description: Splits a text into self-contained claims., effort: medium, purpose: ladder}

nodes:
  offer:
    block: lakatos.strategies.verify.splitting:open_offer
    with: {send: send, turn: turn}

  splitter:
    when: offer.needs_splitting
    model: splitter
    prompt: prompts/splitter.md
    reply: lakatos.strategies.verify.splitting:Split
    live: lakatos.strategies.verify.splitting:earlier_claims
    optional: true
    with: {problem: problem, offer: offer}

  filed:
    when: offer.text
    block: lakatos.strategies.verify.splitting:file_split
    with: {offer: offer, result: splitter}

  climb:
    after: {node: filed, when: filed}
    workflow: climb.yaml
    with: {problem: problem, turn: turn}
