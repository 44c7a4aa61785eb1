name: routes
description: A coordinator spends the budget in waves over routes. Only promoted claims are built upon.
open_ended: true

inputs:
  problem: {description: The statement.}
  context: {description: Papers to read beside it., default: ""}
  rounds:
    description: The most waves to run.
    type: integer
    default: 100
    minimum: 1
    maximum: 1000
    resumable: true
    toy: 1
  provers: {description: The most explorers in a wave., type: integer, default: 3, minimum: 1, maximum: 64, toy: 1, seats: explorer}
  at_least: {description: Waves that run even if the problem is resolved. `resume --rounds` sets it., default: 0}
  handover: {description: "For a workflow that plays one wave of this one: its `number`.", default: null}

roles:
  coordinator: {description: Chooses the routes of a wave., effort: high, max_tokens: 64000}
  critic: {description: Keeps failed routes from coming back unchanged., effort: medium, max_tokens: 32000}
  explorer: {description: Works on one route., effort: high, tools: [web_search, literature, sandbox]}
  assessor: {description: Says why a route has stalled., effort: medium, max_tokens: 32000, clerical: true}
  compute: {description: Writes and runs code for an explorer., effort: medium, max_tokens: 64000}

nodes:
  confirm:
    workflow: "@verify/confirm.yaml"
    with: {problem: problem}

  wave:
    after: confirm
    repeat:
      times: 1 if handover else rounds
      carry:
        number: {start: handover.number if handover else 1, next: number + 1}
      while: {block: "lakatos.strategies.routes.coordinating:another_wave", with: {number: number, at_least: at_least}}
    expect: "[rounds, 4] | min"
    nodes:
      opening:
        block: lakatos.strategies.routes.coordinating:open_wave
        with: {number: number}

      coordinator:
        model: coordinator
        prompt: prompts/coordinator.md
        reply: lakatos.strategies.routes.coordinating:Plan
        live: lakatos.strategies.routes.briefs:for_the_coordinator
        optional: true
        with: {problem: problem, context: context, opening: opening, seats: provers}

      doubts:
        block: lakatos.strategies.routes.coordinating:screen
        with: {number: number, result: coordinator, seats: provers}

      critic:
        map: {over: doubts, as: doubt}
        expect: "[rounds - 1, 3] | min"
        model: critic
        prompt: prompts/critic.md
        reply: lakatos.strategies.routes.coordinating:Ruling
        optional: true
        with: {problem: problem, doubt: doubt}

      funded:
        block: lakatos.strategies.routes.coordinating:assign
        with: {number: number, seats: provers, result: coordinator, doubts: doubts, rulings: critic}

      explorer:
        map: {over: funded, as: route, parallel: 64}
        expect: "([rounds, 4] | min) * provers"
        model: explorer
        prompt: prompts/explorer.md
        reply: lakatos.strategies.routes.exploring:Findings
        live: lakatos.strategies.routes.briefs:for_an_explorer
        optional: true
        with: {problem: problem, context: context, route: route, opening: opening}

      stalls:
        block: lakatos.strategies.routes.exploring:take_reports
        with: {funded: funded, results: explorer}

      asking:
        after: stalls
        block: lakatos.strategies.routes.computing:with_tasks
        with: {funded: funded}

      compute:
        map: {over: asking, as: route, parallel: 2}
        expect: 0
        agent: compute
        prompt: "@compute/prompt.md"
        dispensable: true
        with: {problem: problem, task: route.task}

      computed:
        block: lakatos.strategies.routes.computing:keep_results
        with: {asking: asking, results: compute}

      assessor:
        map: {over: stalls, as: route}
        expect: "[rounds, 4] | min"
        model: assessor
        prompt: prompts/assessor.md
        reply: lakatos.strategies.routes.stalling:Assessment
        optional: true
        with: {problem: problem, route: route}

      ladder:
        after: stalls
        expect: "[rounds, 4] | min"
        workflow: "@verify/climb.yaml"
        with: {problem: problem, turn: number}

      seeking:
        after: [ladder, computed]
        block: lakatos.strategies.routes.computing:with_errands
        with: {funded: funded}

      search:
        description: Programs seek an object that an explorer has asked for. Each search has a ladder, so they take turns.
        map: {over: seeking, as: route, parallel: 1}
        expect: 0
        nodes:
          programs:
            workflow: "@construct/workflow.yaml"
            with: {problem: route.errand.text, target: route.errand.target, handover: "route.id ~ '-wave-' ~ number", rounds: 2, cpu_minutes: 15}

          account:
            block: lakatos.strategies.construct.errands:account_of
            with: {name: "route.id ~ '-wave-' ~ number", errand: route.errand, done: programs}

          kept:
            block: lakatos.strategies.routes.computing:keep_account
            with: {route: route.id, account: account}

      closing:
        after: search
        block: lakatos.strategies.routes.stalling:close_wave
        with: {number: number, funded: funded, stalls: stalls, assessments: assessor}
