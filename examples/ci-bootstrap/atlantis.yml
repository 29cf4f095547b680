# A workflow for Atlantis's repos.yaml. The server needs tfstage on PATH.
workflows:
  tfstage:
    plan:
      steps:
        - init
        - env:
            name: TFSTAGE_ENGINE
            command: echo "$ATLANTIS_TERRAFORM_DISTRIBUTION$ATLANTIS_TERRAFORM_VERSION"
        # Policies read SHOWFILE, so they get the whole preview.
        - run: TF_WORKSPACE=$WORKSPACE tfstage plan -input=false -no-color -out=stage.plan -check-preview='cat >"$SHOWFILE"'
        # A plan store keeps only PLANFILE, so the plan and its note go in there together.
        - run: tar -cf "$PLANFILE" stage.plan* && rm stage.plan*
    policy_check:
      steps:
        - policy_check
    apply:
      steps:
        - env:
            name: TFSTAGE_ENGINE
            command: echo "$ATLANTIS_TERRAFORM_DISTRIBUTION$ATLANTIS_TERRAFORM_VERSION"
        - run: tar -xf "$PLANFILE"
        # If a stage is outside the preview this fails, and "atlantis plan" shows what is left.
        - run: TF_WORKSPACE=$WORKSPACE tfstage apply -no-color -continue stage.plan; status=$?; rm -f stage.plan*; exit $status
