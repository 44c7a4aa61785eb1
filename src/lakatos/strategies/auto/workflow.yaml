name: auto
description: One strong call with tools, and its check. A council and then routes follow only if the problem stays open.

inputs:
  problem: {description: The statement.}
  context: {description: Papers to read beside it., default: ""}
  rounds:
    description: The most rounds, of all stages together.
    type: integer
    default: 12
    minimum: 1
    maximum: 1000
    resumable: true
  revisions:
    description: How often the ladder's findings may go back to the solver.
    type: integer
    default: 2
    minimum: 0
    maximum: 1000
    resumable: true
  patience:
    description: After this many rounds without progress, a stage of `auto` is given up.
    type: integer
    default: 2
    minimum: 1
    maximum: 1000
    resumable: true
  members: {description: The size of the council., type: integer, default: 2, minimum: 0, maximum: 64, seats: member}
  explorers: {description: The most explorers in a wave of `auto`., type: integer, default: 2, minimum: 1, maximum: 64, seats: explorer}
  at_least: {description: Rounds that run whatever has come of the earlier ones. `resume --rounds` sets it., default: 0}

roles:
  solver:
    description: Looks the problem over, and solves it alone.
    effort: high
    tools: [web_search, code_execution, literature, sandbox]
    tool_uses: 10

nodes:
  confirm:
    workflow: "@verify/confirm.yaml"
    with: {problem: problem}

  round:
    after: confirm
    expect: 1
    repeat:
      times: rounds
      as: number
      while:
        block: lakatos.strategies.auto.decisions:next_step
        with: {number: number, revisions: revisions, patience: patience, members: members, explorers: explorers, at_least: at_least}
        as: step
      carry:
        memory: {start: "{}", next: round.memory}
    outputs:
      memory: council.memory if council else memory
    nodes:
      small:
        description: The built-in model can do no more than write an attempt.
        when: step.stage == "small"
        expect: 0
        workflow: "@direct/small.yaml"
        with: {problem: problem}

      alone:
        when: step.stage == "solver"
        nodes:
          start:
            block: lakatos.strategies.auto.solver:open_attempt
            with: {number: number}

          solver:
            model: solver
            prompt: prompts/solver.md
            reply: lakatos.strategies.auto.solver:Attempt
            live: lakatos.strategies.verify.feedback:feedback
            with: {problem: problem, context: context, start: start}

          saved:
            block: lakatos.strategies.auto.solver:save_attempt
            with: {number: number, result: solver}

          heard:
            description: An interactive run waits here if the solver has doubts about the problem itself.
            block: lakatos.strategies.auto.solver:await_the_researcher
            with: {doubt: saved}

          ladder:
            after: heard
            workflow: "@verify/workflow.yaml"
            with: {problem: problem, send: "'resolution'", turn: number}

      search:
        description: Programs seek an object that the solver has asked for, such as a counterexample.
        when: step.stage == "search"
        expect: 0
        outputs: {has_succeeded: summed}
        nodes:
          programs:
            workflow: "@construct/workflow.yaml"
            with: {problem: step.errand.text, target: step.errand.target, handover: "'round-' ~ number", rounds: 2, cpu_minutes: 15}

          account:
            block: lakatos.strategies.construct.errands:account_of
            with: {name: "'round-' ~ number", errand: step.errand, done: programs}

          summed:
            block: lakatos.strategies.auto.handover:sum_up_search
            with: {number: number, account: account}

      council:
        when: step.stage == "council"
        expect: 0
        workflow: "@council/workflow.yaml"
        with:
          problem: problem
          context: context
          members: members
          at_least: number
          handover: "{'number': number, 'memory': memory}"

      groundwork:
        description: Routes build only on promoted claims, so the lemmas so far are checked first.
        when: step.stage == "routes" and step.is_first
        expect: 0
        nodes:
          send:
            block: lakatos.strategies.auto.handover:prepare_routes
            with: {memory: memory}

          ladder:
            workflow: "@verify/workflow.yaml"
            with: {problem: problem, send: send, turn: number - 1}

      baseline:
        when: step.stage == "routes"
        block: lakatos.strategies.auto.handover:count_promoted
        with: {groundwork: groundwork}

      routes:
        after: baseline
        expect: 0
        workflow: "@routes/workflow.yaml"
        with:
          problem: problem
          context: context
          provers: explorers
          at_least: number
          handover: "{'number': number}"

      wave:
        after: routes
        block: lakatos.strategies.auto.handover:sum_up_wave
        with: {number: number, promoted_before: baseline}

      closed:
        block: lakatos.strategies.auto.decisions:close_step
        with: {step: step, memory: council.memory if council else memory, gained: search.has_succeeded if search else wave, done: small or alone}

  ending:
    description: It is summed up again on resume if anything has changed it.
    repeat:
      times: 10000
      while:
        block: lakatos.strategies.auto.decisions:new_ending
        with: {rounds: round.count, revisions: revisions, patience: patience, members: members, explorers: explorers}
        as: summary
    block: lakatos.strategies.auto.decisions:keep_ending
    with: {ending: summary}

outputs:
  stopped_by: ending.last.stopped_by
  reason: ending.last.reason
  next_stage: ending.last.next_stage
  next_usd: ending.last.next_usd
