"""The command line: `arguments` declares it, `commands` calls the library, and `console` talks to the terminal."""
