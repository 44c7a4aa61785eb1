/-
Compiles a statement, and refuses it unless it is plain mathematics.

A person compares the statement's text with the problem, so the compiled statement must be what that text says.
Code that runs during compilation could put anything there, and notation could change what the text means. Each
command is therefore parsed, vetted and only then elaborated.

Arguments: the source, the module's name, and the byte at which `def Statement` begins.
Writes `<module>.olean` and `problems.json`.
-/
import Lean.Elab.Frontend
open Lean Elab

def commands : List String :=
  ["declaration", "lemma", "mutual", "deriving", "open", "in", "namespace", "section", "noncomputableSection",
   "end", "variable", "universe", "moduleDoc", "eoi"]

def attributes : List String := ["simp", "reducible", "irreducible", "ext", "inline", "instance_reducible"]

/-- The keywords that run code or get round the kernel from inside a declaration. -/
def keywords : List String :=
  ["by_elab", "run_tac", "run_conv", "eval%", "include_str", "set_option", "unsafe", "partial", "meta", "opaque",
   "axiom", "native_decide"]

def lastPart : Name → String
  | .str _ part => part
  | _ => ""

def firstWord (stx : Syntax) : String :=
  match stx.find? fun part => part.isAtom || part.isIdent with
  | some (.atom _ word) => word
  | some (.ident _ _ name _) => name.toString
  | _ => ""

partial def refusedCommand (stx : Syntax) : Option Syntax :=
  match lastPart stx.getKind with
  | "in" => refusedCommand stx[0] <|> refusedCommand stx[2]
  | "mutual" => stx[1].getArgs.findSome? refusedCommand
  | kind => if commands.contains kind then none else some stx

def refusedPart (stx : Syntax) : Option Syntax :=
  stx.find? fun part =>
    (part.isAtom && keywords.contains part.getAtomVal)
    || (part.isOfKind ``Parser.Term.attrInstance && !attributes.contains (firstWord part[1]))

/-- Some tactics run a definition that they are given by name. -/
def isProgram (info : ConstantInfo) : Bool :=
  info.type.getUsedConstants.any fun name =>
    [`Lean.Elab, `Lean.Meta, `Lean.Core, `Aesop, `IO, `EIO, `BaseIO].any (Name.isPrefixOf · name)

abbrev Problem := Nat × String

def errorsIn (log : MessageLog) : IO (List Problem) :=
  (log.toList.filter fun message => message.severity matches .error).mapM fun message =>
    return (message.pos.line, ← message.data.toString)

partial def elaborate (input : Parser.InputContext) (start : Nat) (parser : Parser.ModuleParserState)
    (state : Command.State) : ExceptT (List Problem) IO Environment := do
  let scope := state.scopes.head!
  let context := { env := state.env, options := scope.opts, currNamespace := scope.currNamespace,
                   openDecls := scope.openDecls }
  let (stx, next, log) := Parser.parseCommand input context parser {}
  let lineOf (part : Syntax) := (input.fileMap.toPosition (part.getPos?.getD parser.pos)).line
  if log.hasErrors then throw (← errorsIn log)
  if let some part := refusedCommand stx <|> refusedPart stx then
    throw [(lineOf part, s!"`{firstWord part}` is not allowed in a statement. Use plain definitions.")]
  if stx.isOfKind ``Parser.Command.eoi then
    throw [(0, "The definitions must be complete: close every comment and namespace.")]
  let (_, { commandState := state, .. }) ← (Frontend.elabCommandAtFrontend stx { inputCtx := input }).run
    { commandState := { state with messages := {} }, parserState := next, cmdPos := parser.pos }
  if state.messages.hasErrors then throw (← errorsIn state.messages)
  if state.env.constants.foldStage2 (fun found _ info => found || isProgram info) false then
    throw [(lineOf stx, "A program is not allowed in a statement. Use plain definitions.")]
  if stx.getPos?.map (·.byteIdx) != some start then
    if state.env.contains `Statement then throw [(lineOf stx, "The name `Statement` is reserved.")]
    return ← elaborate input start next state
  let (following, _, log) := Parser.parseCommand input context next {}
  if log.hasErrors || !following.isOfKind ``Parser.Command.eoi then
    throw [(lineOf following, "The proposition must be a single term.")]
  let some (.defnInfo { type := .sort .zero, levelParams := [], .. }) := state.env.find? `Statement
    | throw [(0, "`Statement` must be a closed proposition: close every namespace, use no `variable` in it, \
                  and fix its universes (`Type`, not `Type*` or `Type u`).")]
  return state.env

def compile (source : String) (name : Name) (start : Nat) : ExceptT (List Problem) IO Environment := do
  let input := Parser.mkInputContext source "statement"
  let (header, parser, log) ← Parser.parseHeader input
  let options := Options.empty.setBool `autoImplicit false
  let (env, log) ← processHeader header options log input (trustLevel := 1024) (leakEnv := true)
  if log.hasErrors then throw (← errorsIn log)
  elaborate input start parser (Command.mkState (env.setMainModule name) {} options)

unsafe def main (arguments : List String) : IO Unit := do
  let [source, name, start] := arguments | throw (.userError "expected a source, a module and an offset")
  enableInitializersExecution
  match ← (compile (← IO.FS.readFile source) name.toName start.toNat!).run with
  | .ok env =>
    writeModule env s!"{name}.olean"
    IO.FS.writeFile "problems.json" "[]"
  | .error problems => IO.FS.writeFile "problems.json" (toJson problems).compress
