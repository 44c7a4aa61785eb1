name: search
description: Looks for published work that settles a question. Only a record that was retrieved counts as evidence.

inputs:
  question: {description: A self-contained statement of it.}
  queries: {description: A few keywords each.}
  source: {description: The title of the paper that asks it; that paper is no evidence., default: ""}

roles:
  librarian: {description: Judges what a search has found., effort: medium, max_tokens: 32000, purpose: review}

nodes:
  found:
    block: lakatos.strategies.literature.searching:search
    with: {queries: queries, source: source}

  librarian:
    when: found.searched and (found.records or found.has_web)
    model: librarian
    prompt: prompts/librarian.md
    reply: lakatos.strategies.literature.searching:Opinion
    web_search: true
    optional: true
    with: {question: question, found: found, source: source}

  weighed:
    block: lakatos.strategies.literature.searching:weigh
    with: {found: found, result: librarian, source: source}

outputs:
  finding: weighed
