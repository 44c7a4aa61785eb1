/-
Decides whether a compiled module is to be believed, without running any of its code.

The module is read as data, and its declarations are replayed through the kernel on top of what it imports. No
environment extension is loaded, so its notation, attributes and compiled code have no effect. That rules out
`collectAxioms` too, which believes what an extension recorded.

Arguments: the statement's module and, to check a proof, the proof's .olean file. Writes `verdict.json`.
-/
import Lean.Replay
import Lean.Util.Path
import Lean.Data.Json
open Lean

partial def axiomsUnder (env : Kernel.Environment) (waiting : List Name) (seen : Std.HashSet Name := {})
    (found : Array Name := #[]) : Except String (Array Name) :=
  match waiting with
  | [] => .ok found
  | name :: rest =>
    if seen.contains name then axiomsUnder env rest seen found else
    match env.find? name with
    | none => .error s!"`{name}` is used but not defined."
    | some info =>
      let (inside, found) := match info with
        | .axiomInfo _ => ([], found.push name)
        | .defnInfo { value, .. } | .thmInfo { value, .. } | .opaqueInfo { value, .. } =>
          (value.getUsedConstants.toList, found)
        | .inductInfo { ctors, .. } => (ctors, found)
        | _ => ([], found)
      axiomsUnder env (info.type.getUsedConstants.toList ++ inside ++ rest) (seen.insert name) found

def verify (statement : Name) (proof : Option String) : IO (Array Name) := do
  let (fixed, _) ← readModuleData (← findOLean statement)
  let mut (imports, added) := (#[({ module := statement } : Import)], (#[] : Array ConstantInfo))
  if let some file := proof then
    let (data, _) ← readModuleData file
    (imports, added) := (imports ++ data.imports, data.constants)
  -- The statement is loaded here whatever the proof imports, and the kernel refuses a second `Statement`.
  let base ← importModules imports {}
  let env := (← base.replay (added.foldl (fun all info => all.insert info.name info) {})).toKernelEnv
  if proof.isSome then
    let some (.thmInfo main) := env.find? `main_theorem
      | throw (.userError "There is no `theorem main_theorem` outside all namespaces.")
    unless main.type.consumeMData == .const `Statement [] do
      throw (.userError s!"The type of `main_theorem` must be exactly the given `Statement`, not `{main.type}`.")
  -- Unsafe and partial definitions are not replayed, so no theorem can have used them.
  let safe := (fixed.constants ++ added).filter fun info => !info.isUnsafe && !info.isPartial
  IO.ofExcept (axiomsUnder env ((if proof.isSome then [`main_theorem] else []) ++ safe.toList.map (·.name)))

def main (arguments : List String) : IO Unit := do
  let verdict ← match ← (verify arguments.head!.toName arguments[1]?).toBaseIO with
    | .ok axioms => pure [("axioms", toJson (axioms.map (·.toString)))]
    | .error error => pure [("refusal", toJson (toString error))]
  IO.FS.writeFile "verdict.json" (Json.mkObj verdict).compress
