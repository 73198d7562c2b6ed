from turnstate._formats.writer import Writer, words


class TelegramWriter(Writer):
    def head(self, system):
        self.briefing = "\n\n".join(words(message.parts) for _, message in system)

    def text_message(self, role, text):
        return {"from": role, "says": text}

    def user(self, turn, message):
        self.out.append(self.text_message(message.role, words(message.parts)))

    system = user

    def assistant(self, turn, message):
        line = self.text_message("assistant", words(message.parts))
        for call, sent in self.calls(turn, message):
            ask = {"ref": sent.id, "tool": sent.name, "with": call.arguments}
            line.setdefault("asks", []).append(ask)
        self.out.append(line)

    def tool(self, turn, message):
        line = self.text_message("tool", words(message.content))
        self.out.append(line | {"ref": self.answered(turn, message).id})

    def body(self):
        self.close()
        return self.with_tools({"model": self.model, "briefing": self.briefing, "lines": self.out})
