# A workflow for Atlantis's repos.yaml. The server needs tfstage on PATH, and in TRUSTED_COPIES a folder
# that has OWNER/REPOSITORY for each repository, such as a clone of its default branch.
workflows:
  tfstage:
    plan:
      steps:
        # tfstage.hcl can run commands on the server, and without it a run would skip the declared stages.
        - run: &trust |
            set -e
            copy=${TRUSTED_COPIES:?set it on the server}/$BASE_REPO_OWNER/$BASE_REPO_NAME
            if [ ! -d "$copy" ]; then echo "The server has no trusted copy at $copy."; exit 1; fi
            trusted=$copy/$REPO_REL_DIR/tfstage.hcl
            if { [ -e tfstage.hcl ] || [ -e "$trusted" ]; } && ! cmp tfstage.hcl "$trusted"; then
              echo "tfstage.hcl differs from the trusted $trusted. Update the branch, or have that copy changed first."
              exit 1
            fi
        - init
        # Atlantis makes no binary with the version in its name if the plain one is that version.
        - env: &engine
            name: TFSTAGE_ENGINE
            command: command -v "$ATLANTIS_TERRAFORM_DISTRIBUTION$ATLANTIS_TERRAFORM_VERSION" || echo "$ATLANTIS_TERRAFORM_DISTRIBUTION"
        - run: |
            set -e
            # COMMENT_ARGS has commas between its words, and a backslash before each character, which read takes out.
            while IFS= read word; do
              # Some flags of tfstage run commands or write files, so a comment may give only these.
              case ${word%%=*} in
                "") continue ;;
                -target | -exclude | -replace | -destroy | -refresh | -refresh-only | -var | -var-file) ;;
                -parallelism | -lock | -lock-timeout | -compact-warnings | -first | -strategy | -allow-early-destroy) ;;
                -*) echo "A comment may not give ${word%%=*}."; exit 1 ;;
              esac
              set -- "$@" "$word"
            done <<WORDS
            $(printf '%s\n' "$COMMENT_ARGS" | grep -oE '(\\.)+')
            WORDS
            if [ -f "env/$WORKSPACE.tfvars" ]; then set -- "$@" "-var-file=env/$WORKSPACE.tfvars"; fi
            export TF_WORKSPACE="$WORKSPACE"
            tfstage plan -input=false -no-color -fail-if-refused -out="$PLANFILE" "$@"
            # Policies read SHOWFILE. A plan that they cannot see must not be applied.
            tfstage show -json "$PLANFILE" >"$SHOWFILE" || { rm "$PLANFILE" "$SHOWFILE"; exit 1; }
    policy_check:
      steps:
        - policy_check
    apply:
      steps:
        - run: *trust
        - env: *engine
        # If a stage is outside the preview this fails, and "atlantis plan" shows what is left.
        # After any other failure, comment "atlantis apply" again.
        - run: |
            set -e
            if [ -n "$COMMENT_ARGS" ]; then echo 'Give flags to "atlantis plan", which keeps them for the apply.'; exit 1; fi
            TF_WORKSPACE=$WORKSPACE tfstage apply -no-color -continue "$PLANFILE"
            # Atlantis takes a PLANFILE for a plan that is still to be applied.
            rm "$PLANFILE"
