name: construct
description: Models write programs that search for an object, and a scorer alone judges what they find.
tools: [code]

inputs:
  problem: {description: The statement.}
  context: {description: Papers to read beside it., default: ""}
  scorer:
    description: Python with a function score(obj), which raises on an invalid object. Without it, models write one.
    type: file
    default: null
    fixed: true
  start: {description: "An object to start from, in JSON.", type: file, default: null, fixed: true}
  target: {description: "The score to reach, such as the record.", type: number, default: null, fixed: true}
  minimise: {description: A lower score is better., type: boolean, default: null, fixed: true}
  rounds: {description: The most rounds., type: integer, default: 6, minimum: 1, maximum: 1000, resumable: true, toy: 1}
  programmers: {description: The programs that are written in a round., type: integer, default: 2, minimum: 1, maximum: 64, toy: 1, seats: programmer}
  program_seconds:
    description: A program's first run. While it improves, each further run is twice as long.
    type: integer
    default: 30
    minimum: 1
    resumable: true
  cpu_minutes: {description: The CPU time of all programs together., type: number, default: 60, minimum: 0, resumable: true}
  patience:
    description: After this many rounds without progress, a search or a stage of `auto` is given up.
    type: integer
    default: 3
    minimum: 1
    maximum: 1000
    resumable: true
  at_least: {description: Rounds that run whatever has come of the earlier ones. `resume --rounds` sets it., default: 0}
  handover: {description: "For a workflow that has a search of its own made: a name for it.", default: ""}

roles:
  formulator: {description: Writes the scorer., effort: high, max_tokens: 64000, purpose: verification}
  rival: {description: Writes a second scorer without seeing the first., effort: high, max_tokens: 64000, purpose: verification}
  programmer: {description: Writes a search program., effort: high}

nodes:
  setup:
    nodes:
      begun:
        block: lakatos.strategies.construct.setup:begin
        with: {name: handover, scorer: scorer, start: start, target: target, minimise: minimise}

      draft:
        after: begun
        when: not scorer
        expect: 0 if scorer else 1
        repeat:
          times: 10000
          as: attempt
          while: {block: "lakatos.strategies.construct.drafts:another_draft", with: {name: handover, attempt: attempt}, as: earlier}
        nodes:
          formulator:
            model: formulator
            prompt: prompts/formulator.md
            reply: lakatos.strategies.construct.drafts:Formulation
            optional: true
            with: {problem: problem, begun: begun, earlier: earlier, minimise: minimise}

          rival:
            when: formulator.ok
            model: rival
            prompt: prompts/rival.md
            reply: lakatos.strategies.construct.drafts:Rendering
            optional: true
            with: {problem: problem, begun: begun, form: formulator.reply.form, quantity: formulator.reply.quantity}

          compared:
            block: lakatos.strategies.construct.drafts:compare
            with: {problem: problem, begun: begun, earlier: earlier, first: formulator, second: rival}

          ladder:
            after: {node: compared, when: not compared.complaints}
            workflow: "@verify/climb.yaml"
            with: {problem: problem, claims: 1, quotations: 0, answers: 0}

          settled:
            block: lakatos.strategies.construct.drafts:settle
            with: {begun: begun, draft: compared, ladder: ladder}

      started:
        block: lakatos.strategies.construct.setup:take_start
        with: {begun: begun, draft: draft}

  round:
    after: setup
    expect: "[rounds, 4] | min"
    repeat:
      times: rounds
      as: number
      while:
        block: lakatos.strategies.construct.course:next_round
        with:
          name: handover
          number: number
          at_least: at_least
          limits: "{'programmers': programmers, 'seconds': program_seconds, 'cpu_minutes': cpu_minutes, 'patience': patience}"
        as: turn
    nodes:
      brief:
        block: lakatos.strategies.construct.briefs:open_round
        with: {turn: turn}

      programmer:
        map: {over: "range(programmers)", as: seat, parallel: 64}
        model: programmer
        prompt: prompts/programmer.md
        reply: lakatos.strategies.construct.briefs:Proposal
        optional: true
        with: {problem: problem, context: context, brief: brief, job: "brief.jobs[seat]"}

      filed:
        block: lakatos.strategies.construct.briefs:file_programs
        with: {turn: turn, brief: brief, results: programmer}

      batch:
        description: Programs get more time for as long as they earn it. Only then is another call bought.
        after: filed
        repeat:
          times: 6
          as: step
          while: {block: "lakatos.strategies.construct.course:next_trials", with: {turn: turn, step: step}, as: orders}
        nodes:
          trial:
            map: {over: orders, as: order, parallel: 64}
            block: lakatos.strategies.construct.trials:run_trial
            with: {order: order}

          entered:
            after: trial
            block: lakatos.strategies.construct.results:enter_best
            with: {name: handover}

      closed:
        after: batch
        block: lakatos.strategies.construct.course:close_round
        with: {turn: turn, results: programmer}

  ladder:
    description: On resume, it takes up a scorer that could not be checked before.
    after: round
    when: not (scorer or handover)
    expect: 0
    workflow: "@verify/climb.yaml"
    with: {problem: problem}

  ending:
    description: It is summed up again on resume if anything has changed it.
    repeat:
      times: 10000
      while:
        block: lakatos.strategies.construct.course:new_ending
        with:
          name: handover
          rounds: round.count
          limits: "{'programmers': programmers, 'seconds': program_seconds, 'cpu_minutes': cpu_minutes, 'patience': patience}"
        as: summary
    block: lakatos.strategies.construct.course:keep_ending
    with: {ending: summary}

outputs:
  stopped_by: ending.last.stopped_by
  reason: ending.last.reason
