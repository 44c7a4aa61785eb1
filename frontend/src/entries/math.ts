import { keepTypeset } from "../typeset";

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", keepTypeset);
else keepTypeset();
