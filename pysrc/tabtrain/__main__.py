from tabtrain.cli.main import main

raise SystemExit(main())
