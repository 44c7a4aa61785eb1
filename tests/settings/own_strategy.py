"""A strategy that is nothing but its own folder."""

FILES = {
    "workflow.yaml": """name: mine
description: Answers to order.
inputs:
  problem: {}
  edition: {description: Of the textbook., default: "1"}
  word_count: {description: How long the answer is., type: integer, default: 100, minimum: 1, maximum: 500}
  brief: {default: false}
  patience: {default: 1, resumable: true}
  warmth: {default: 0.5}
  topics: {default: []}
  extra: {default: null}
roles:
  writer: {}
nodes:
  answer:
    model: writer
    prompt: answer.md
    with: {edition: edition, words: word_count, brief: brief}
""",
    "answer.md": "Follow edition {{ edition }} in {{ words + 0 }} words, {{ 'briefly' if brief else 'at leisure' }}.\n",
}


def write_strategy(folder):
    folder.mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return str(folder / "workflow.yaml")


def prompt_for(edition="1", words=100, brief=False):
    return f"Follow edition {edition} in {words} words, {'briefly' if brief else 'at leisure'}."
