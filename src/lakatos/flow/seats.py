"""Which models play which roles in a run."""

from lakatos.models.spec import ModelSpec, Seat, Strict


class Seating(Strict):
    seats: dict[str, Seat]  # every role, and each numbered seat that differs from its role
    models: dict[str, ModelSpec]
    checking: bool = False  # whether the ladder runs
    listed: tuple[str, ...] = ()  # the models that the user has put on the list of capable checkers
    other_authors: tuple[str | None, ...] = ()  # the families behind the text that the run started from

    def seat(self, role: str, number: int | None = None) -> Seat:
        name = f"{role}{number or ''}"
        return self.seats.get(name) or self.seats[role].model_copy(update={"name": name})

    def first_choice(self, role: str) -> ModelSpec:
        return self.models[self.seats[role].choices[0].model]

    def of_role(self, role: str) -> list[Seat]:
        return [seat for seat in self.seats.values() if seat.role == role]

    def context_size(self, role: str) -> int:
        return min(self.models[seat.choices[0].model].context for seat in self.of_role(role))

    def prompt_room(self, role: str) -> int:
        """The tokens of prompt that every seat of the role can read and still write its longest reply."""
        firsts = [
            (self.models[seat.choices[0].model].context, seat.choices[0].max_tokens) for seat in self.of_role(role)
        ]
        return min(context - min(max_tokens, context // 2) for context, max_tokens in firsts)
