name: extract
description: From papers to self-contained open problems. It is started with `lakatos extract`.

inputs:
  papers: {description: The papers as they are stored.}
  unreadable: {description: Those that could not be read and why., default: []}
  literature: {description: Whether to search for solutions., default: true}

nodes:
  paper:
    map: {over: papers, as: stored, parallel: 4}
    workflow: paper.yaml
    with: {paper: stored, literature: literature}

  account:
    block: lakatos.strategies.extract.account:sum_up
    with: {papers: papers, unreadable: unreadable, results: paper}

outputs:
  tasks: account.tasks
  excluded: account.excluded
  unreadable: account.unreadable
