from tabtrain.cli import main

raise SystemExit(main())
